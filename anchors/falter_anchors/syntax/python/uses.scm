; The places that an analyser's verdicts are about, and the code that expects to fail there.

(attribute object: (_) @receiver attribute: (_) @member)
[(identifier) (attribute)] @named
(call) @call
(call arguments: (argument_list [(list_splat) (dictionary_splat)])) @spreading
(call arguments: (argument_list [(expression) (keyword_argument) (list_splat)] @argument))
(call arguments: (generator_expression) @argument)
(keyword_argument name: (_) @keyword)
[(function_definition) (lambda)] @function
(function_definition "async") @async
(subscript value: (_) @indexed)

((try_statement body: (_) @probes_attribute (except_clause value: (_) @_caught))
  (#match? @_caught "\\bAttributeError\\b"))
((with_statement (with_clause (with_item) @_item) body: (_) @probes_attribute)
  (#match? @_item "\\bAttributeError\\b"))
((try_statement body: (_) @probes_argument (except_clause value: (_) @_caught))
  (#match? @_caught "\\bTypeError\\b"))
((with_statement (with_clause (with_item) @_item) body: (_) @probes_argument)
  (#match? @_item "\\bTypeError\\b"))
((try_statement (except_clause value: (_) @_caught)) @probes_import
  (#match? @_caught "\\b(ImportError|ModuleNotFoundError|Exception)\\b"))
((with_statement (with_clause (with_item) @_item) body: (_) @probes_import)
  (#match? @_item "\\b(ImportError|ModuleNotFoundError)\\b"))

; Anything may fail here: under a bare `except`, where a test expects it, or on another version.
(try_statement body: (_) @probes (except_clause !value))
((with_statement (with_clause (with_item) @_item) body: (_) @probes)
  (#match? @_item "raises|assertRaises|\\bpatch\\b"))
([(if_statement condition: (_) @_test) (conditional_expression . (_) . (_) @_test)] @probes
  (#match? @_test "(?i)version|\\bpy(thon)?_?[23]|_v\\d|\\b(hasattr|vars|dir)\\(|__dict__"))
