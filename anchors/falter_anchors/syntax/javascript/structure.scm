; The parts of a file that decide what is a stub, and what belongs in a prompt.

[(export_statement) (expression_statement)] @decorated
(lexical_declaration . (variable_declarator) .) @decorated
(variable_declaration . (variable_declarator) .) @decorated
(decorator) @attribute
(comment) @comment
[(string) (template_string)] @string
(statement_block "{" @open "}" @close)
(class_body "{" @open "}" @close)

(empty_statement) @placeholder
((throw_statement) @placeholder
  (#match? @placeholder "(?i)todo|not.?(yet.)?implemented|unimplemented|implement.?me"))

; Functions that are meant to be empty.
((variable_declarator name: (identifier) @_name) @declaration
  (#match? @_name "(?i)^_*no_?op$"))
((function_declaration name: (identifier) @_name) @declaration
  (#match? @_name "(?i)^_*no_?op$"))
((pair value: (arrow_function) @_value) @declaration
  (#eq? @_value "() => {}"))
((method_definition) @declaration
  (#match? @declaration "^(private |protected )?constructor\\(\\)\\s*\\{\\s*\\}"))

(import_statement) @import
(program [(lexical_declaration) (variable_declaration)] @field)
(program (export_statement declaration: (lexical_declaration)) @field)
((method_definition name: (property_identifier) @_name) @constructor
  (#eq? @_name "constructor"))
(assignment_expression left: (member_expression object: (this))) @own_field
((expression_statement (call_expression function: (identifier) @_name)) @test
  (#any-of? @_name "it" "test"))
