; What shows whether a stub waits to be written.

(raise_statement) @raises

((function_definition return_type: (_) @_type) @returns
  (#not-match? @_type "None|Any|NoReturn|Never|Optional"))
((function_definition return_type: (_) @_type) @optional
  (#match? @_type "^[\"']?(None *\\||(\\w+\\.)?Optional\\[)|\\| *None[\"']?$"))

((decorated_definition (decorator) @_decorator definition: (function_definition) @registered)
  (#not-match? @_decorator "^@\\s*(\\w+\\.)*(staticmethod|classmethod|(cached_)?property|(lru_)?cache)\\b"))

[(if_statement) (try_statement) (with_statement) (for_statement)] @conditional

(class_definition body: (block [
  (function_definition) @method @inherits
  (decorated_definition definition: (function_definition) @method @inherits)]))
(class_definition superclasses: (argument_list (_) @supertype))
((class_definition superclasses: (argument_list (_) @_base)) @abstract
  (#match? @_base "\\b(ABC|ABCMeta|Interface)$"))
