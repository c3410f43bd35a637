; What shows whether a stub waits to be written.

(expression_statement) @raises

(_ result: (_) body: (_)) @returns
(_ (expression_list (func_literal result: (_)))) @returns

; Any method may be there only for an interface.
(method_declaration) @method @inherits

; The other platforms have the function's code.
((source_file (comment) @_constraint) @conditional
  (#match? @_constraint "^//(go:build| \\+build) "))

; An empty function that gives nothing is complete.
[(function_declaration) (var_spec) (short_var_declaration)] @idle
