; Where Python has two spellings of one thing. A `@spare` part could be left out, and the text of
; `@wording` is for people. A `@namesake` is an argument that is named as its parameter may be.

(argument_list "," @spare . ")")
(list "," @spare . "]")
(set "," @spare . "}")
(dictionary "," @spare . "}")
(tuple (_) (_) "," @spare . ")")
(assignment ":" @spare type: (_) @spare right: (_))
(return_statement (none) @spare)
(return_statement [(parenthesized_expression ["(" ")"] @spare) (tuple ["(" ")"] @spare)])
(assignment right: (parenthesized_expression ["(" ")"] @spare))
(_ condition: (parenthesized_expression ["(" ")"] @spare))
(argument_list (parenthesized_expression ["(" ")"] @spare))

(argument_list (identifier) @namesake)
((keyword_argument name: (identifier) @namesake value: (identifier) @_value)
  (#eq? @namesake @_value))

(raise_statement (call arguments: (argument_list) @wording))
(assert_statement (_) (_) @wording)
((assignment left: (identifier) @_name right: [(string) (parenthesized_expression)] @wording)
  (#match? @_name "^(\\w+_)?(msg|message)$"))
((call function: (_) @_reporter arguments: (argument_list) @wording)
  (#match? @_reporter "(^|\\.)(warn|echo|stderr\\.write|_?(?i:log|logger|logging)\\.\\w+)$"))
