; The parts of a file that decide what is a stub, and what belongs in a prompt.

(var_declaration) @decorated
(comment) @comment
[(interpreted_string_literal) (raw_string_literal)] @string
(block "{" @open "}" @close)
(statement_list) @sequence

((expression_statement (call_expression function: (identifier) @_name)) @placeholder
  (#eq? @_name "panic")
  (#match? @placeholder "(?i)todo|not.?(yet.)?implemented|unimplemented|implement.?me"))

; An unexported method with nothing in it only marks its type as one of an interface.
((method_declaration name: (_) @_name parameters: (_) @_parameters !result body: (_) @_body) @declaration
  (#match? @_name "^[a-z]")
  (#eq? @_parameters "()")
  (#eq? @_body "{}"))

[(package_clause) (import_declaration)] @import
(source_file [(const_declaration) (var_declaration) (type_declaration)] @type)
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @receiver)))
