; What shows whether a stub waits to be written.

[(macro_invocation) (expression_statement (macro_invocation))] @raises

((function_item return_type: (_) @_type) @returns
  (#not-match? @_type "^(!|\\(\\))$"))

(((attribute_item) @_attribute . [(attribute_item) (line_comment)]* . (function_item) @registered)
  (#not-match? @_attribute "^#\\[(inline|must_use|allow|expect)\\b"))
(((attribute_item) @_attribute . [(mod_item) (impl_item)] @conditional)
  (#match? @_attribute "^#\\[cfg\\("))

(impl_item body: (declaration_list (function_item) @method))
(impl_item trait: (_)) @inherits

; An empty function that gives nothing is complete, and the language has a way to say "to do".
(function_item) @idle
