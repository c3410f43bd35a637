((_ return_type: (_) @_type) @returns
  (#not-match? @_type "void|any|never|undefined|unknown|asserts"))
((variable_declarator value: (_ return_type: (_) @_type)) @returns
  (#not-match? @_type "void|any|never|undefined|unknown|asserts"))

(public_field_definition) @method @inherits
(abstract_class_declaration) @abstract
(class_body (decorator) . (method_definition) @registered)
(public_field_definition (decorator)) @registered
