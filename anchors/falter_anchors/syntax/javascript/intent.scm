; What shows whether a stub waits to be written.

(throw_statement) @raises

(method_definition) @method @inherits
[(pair) (assignment_expression left: (member_expression object: (member_expression)))] @method @inherits
(class_heritage) @supertype

[(if_statement) (try_statement) (switch_statement)] @conditional

; The usual ways to write a function that does nothing, and a constructor without fields.
([(variable_declarator) (assignment_expression) (function_declaration)] @idle
  (#match? @idle "^[^{]*\\(\\)( =>)? \\{\\s*\\}$"))
((function_declaration name: (_) @_name) @idle
  (#match? @_name "^[A-Z]"))
