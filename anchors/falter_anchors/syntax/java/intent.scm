; What shows whether a stub waits to be written.

(throw_statement) @raises

((method_declaration type: (_) @_type) @returns
  (#not-eq? @_type "void"))

((_ (modifiers [(annotation name: (_) @_name) (marker_annotation name: (_) @_name)]) parameters: (_)) @registered
  (#not-match? @_name "^(Override|SuppressWarnings|SafeVarargs|Nullable|NonNull|NotNull|Nonnull)$"))
((method_declaration (modifiers (marker_annotation name: (_) @_name))) @inherits
  (#eq? @_name "Override"))

[(method_declaration) (constructor_declaration) (compact_constructor_declaration)] @method
((method_declaration (modifiers "protected")) @inherits)
(_ [(superclass) (super_interfaces)] @supertype) @inherits
(object_creation_expression (class_body (method_declaration) @inherits))
(enum_constant (class_body (method_declaration) @inherits))
(class_declaration (modifiers "abstract")) @abstract
