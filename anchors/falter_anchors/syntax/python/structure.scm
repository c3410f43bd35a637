; The parts of a file that decide what is a stub, and what belongs in a prompt.

(decorated_definition) @decorated
(comment) @comment
(string) @string

(block . (expression_statement . [(string) (concatenated_string)] .) @docstring)

(pass_statement) @placeholder
(expression_statement . (ellipsis) .) @placeholder
((raise_statement . [(identifier) @_error (call function: (identifier) @_error)]) @placeholder
  (#eq? @_error "NotImplementedError"))

; Functions that are meant to be empty, and classes whose functions are.
((decorated_definition (decorator) @_decorator definition: (function_definition) @declaration)
  (#match? @_decorator "^@\\s*(\\w+\\.)*(overload|abstract(class|static)?method|abstractproperty)\\b"))
((class_definition superclasses: (argument_list (_) @_base)) @interface
  (#match? @_base "^(\\w+\\.)*Protocol(\\[|$)"))

[(import_statement) (import_from_statement) (future_import_statement)] @import
(module (expression_statement (assignment)) @field)
(class_definition body: (block (expression_statement (assignment)) @field))
((function_definition name: (identifier) @_name) @constructor
  (#eq? @_name "__init__"))
((assignment left: (attribute object: (identifier) @_self)) @own_field
  (#eq? @_self "self"))
(module (type_alias_statement) @alias)
