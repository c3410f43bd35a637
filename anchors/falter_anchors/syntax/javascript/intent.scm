; What shows whether a stub waits to be written.

(throw_statement) @raises

(method_definition) @method @inheritable
[(pair) (assignment_expression left: (member_expression object: (member_expression)))] @method @inheritable @derived
(object (method_definition) @derived)
(_ (class_heritage) @supertype) @derived

[(if_statement) (try_statement) (switch_statement)] @conditional

; The usual ways to write a function that does nothing, and a constructor without fields.
((variable_declarator value: (_) @_value) @idle
  (#match? @_value "^(function ?)?\\(\\)( =>)? \\{ ?\\}$"))
((function_declaration name: (_) @_name) @idle
  (#match? @_name "^[A-Z]"))
