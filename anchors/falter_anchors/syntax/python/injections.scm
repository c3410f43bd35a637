; How names appear without a statement that binds them.

; Any name may exist.
(wildcard_import) @wildcard
((comment) @wildcard
  (#match? @wildcard "(?i)^#\\s*(ruff|flake8):\\s*noqa(\\s*$|:.*\\bF821\\b)"))
((module (comment) @wildcard)
  (#match? @wildcard "^#\\s*(pylint:\\s*disable=.*\\b(undefined-variable|E0602)\\b|mypy:.*(name-defined|ignore-errors)|pyright:.*reportUndefinedVariable\\s*=\\s*(false|none))"))
((decorator) @wildcard (#match? @wildcard "^@(enum\\.)?global_enum$"))
((call function: (_) @_callee arguments: (argument_list . (_) @_module . (identifier)) @wildcard)
  (#eq? @_callee "setattr") (#match? @_module "^(_*builtins?_*|sys\\.modules\\[__name__\\])$"))
((call function: (attribute attribute: (_) @_method) arguments: (argument_list (identifier) @_name))
  @wildcard (#eq? @_method "_convert_") (#eq? @_name "__name__"))
((module (expression_statement (call function: (identifier) @_callee) @wildcard))
  (#eq? @_callee "exec"))
((call function: (attribute object: (_) @_table attribute: (_) @_method)) @wildcard
  (#match? @_method "^(update|setdefault)$")
  (#match? @_table "^((globals|locals|vars)\\(\\)|(builtins|sys\\.modules\\[__name__\\])\\.__dict__|__builtins__)$"))
((assignment left: (subscript value: (_) @_table subscript: (_) @_key)) @wildcard
  (#match? @_table "^((globals|locals|vars)\\(\\)|(builtins|sys\\.modules\\[__name__\\])\\.__dict__|__builtins__)$")
  (#not-match? @_key "^[\"']\\w+[\"']$"))
((call function: (_) @_callee arguments: (argument_list . (_) @_module . [(string (interpolation)) (attribute) (call) (binary_operator) (subscript)])) @wildcard
  (#eq? @_callee "setattr") (#match? @_module "^(_*builtins?_*|sys\\.modules\\[__name__\\])$"))
((assignment right: (subscript) @wildcard) (#eq? @wildcard "sys.modules[__name__]"))

; The module's names are handed to other code, which may add some unless it is known not to.
([(assignment right: (call) @namespace)
  (argument_list (call) @namespace)
  (keyword_argument value: (call) @namespace)]
  (#eq? @namespace "globals()"))
((call function: (_) @_callee arguments: (argument_list [(call) @read_only (keyword_argument value: (call) @read_only)]))
  (#eq? @read_only "globals()")
  (#match? @_callee "(^|\\.)(eval|__import__|dict|list|set|sorted|len|print|format_map|get_type_hints|timeit|Timer|ChainMap)$"))

; The words in these exist.
((assignment left: (subscript value: (_) @_table subscript: (string (string_content) @given)))
  (#match? @_table "^((globals|locals|vars)\\(\\)|(builtins|sys\\.modules\\[__name__\\])\\.__dict__|__builtins__)$"))
((assignment left: (attribute object: (_) @_module attribute: (_) @given))
  (#match? @_module "^(_*builtins?_*|sys\\.modules\\[__name__\\])$"))
((call function: (_) @_callee arguments: (argument_list . (_) @_module . (string (string_content) @given)))
  (#match? @_callee "^(set|has)attr$") (#match? @_module "^(_*builtins?_*|sys\\.modules\\[__name__\\])$"))
((comparison_operator . (string (string_content) @given) . (call) @_table)
  (#match? @_table "^(globals|locals|vars|dir)\\((_*builtins_*)?\\)$"))
((call function: (_) @_callee arguments: (argument_list [
    (list (string (string_content) @given)) (tuple (string (string_content) @given))
    (keyword_argument value: (_ (string (string_content) @given)))]))
  (#match? @_callee "(^|\\.)install$"))

; gettext installs `_`, most often in another file.
((call function: (identifier) @customary) (#eq? @customary "_"))
((call function: (_) @_callee) @translates (#match? @_callee "^gettext\\..*install$"))

; A plain file asks for these to learn whether IPython runs it.
((identifier) @customary (#any-of? @customary "get_ipython" "__IPYTHON__"))

; Python 2's builtins are meant where the version is asked for.
((identifier) @former
  (#any-of? @former "unicode" "basestring" "long" "xrange" "unichr" "raw_input" "reduce" "reload"
    "file" "buffer" "cmp" "execfile" "intern" "StandardError"))
([(if_statement condition: (_) @_test) (conditional_expression . (_) . (_) @_test)] @versioned
  (#match? @_test "(?i)version|py(thon)?_?[23]"))

; Code that expects a NameError.
((try_statement body: (_) @guard (except_clause value: (_) @_caught))
  (#match? @_caught "\\bNameError\\b"))
((with_statement (with_clause (with_item) @_item) body: (_) @guard)
  (#match? @_item "\\bNameError\\b"))

; A note that tells another checker the same. For a string of several lines, it follows the last.
(string (interpolation)) @template
((comment) @excuse
  (#match? @excuse "(?i)#\\s*(noqa\\b(?!\\s*:)|noqa\\s*:.*\\bF821\\b|type:\\s*ignore(?!\\[))|name-defined|undefined-variable|\\bE0602\\b|reportUndefinedVariable|unresolved-reference"))
