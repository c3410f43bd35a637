; Where names are bound and used.

[(module) (function_definition) (lambda)] @scope
(class_definition) @scope @private_scope
(identifier) @name

; Each name in a @target is bound, except inside an @opaque part of it.
(assignment left: (_) @target)
(named_expression name: (_) @target)
(for_statement left: (_) @target)
(for_in_clause left: (_) @target)
(as_pattern_target) @target
(parameters) @target
(lambda_parameters) @target
(case_pattern) @target
(type_alias_statement left: (_) @target)
(aliased_import alias: (_) @target)
(import_statement name: (dotted_name . (identifier) @target))
(import_from_statement name: (dotted_name) @target)
(future_import_statement name: (dotted_name) @target)

[(attribute) (subscript)] @opaque
(typed_parameter type: (_) @opaque)
(default_parameter value: (_) @opaque)
(typed_default_parameter type: (_) @opaque value: (_) @opaque)
(class_pattern . (dotted_name) @opaque)
(dotted_name . (identifier) . (identifier)) @opaque
(keyword_pattern . (identifier) @opaque @label)
(constrained_type . (type) . (type) @opaque)

; Bound in the scope around the definition.
(function_definition name: (_) @outer_target)
(class_definition name: (_) @outer_target)

; Evaluated in the scope around the definition, even where that is a class.
(function_definition name: (_) @head parameters: (_) @head)
(function_definition return_type: (_) @head)
(class_definition name: (_) @head)
(class_definition superclasses: (_) @head)

; Bound for the whole file.
(global_statement) @global_target
(function_definition type_parameters: (_) @global_target)
(class_definition type_parameters: (_) @global_target)

; The exact rules, for names that are not defined. A part that is @outside its scope is evaluated
; in the scope around. A @generic is the scope of type parameters.
[(list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @comprehension
(for_in_clause left: (_) @loop_target)
(for_in_clause right: (_) @iterable)
(function_definition name: (_) @outside)
(function_definition return_type: (_) @outside)
(function_definition type_parameters: (_) @outside) @generic
(class_definition name: (_) @outside @class_name)
(class_definition superclasses: (_) @outside)
(class_definition type_parameters: (_) @outside) @generic
(type_alias_statement) @generic
(typed_parameter type: (_) @outside)
(default_parameter value: (_) @outside)
(typed_default_parameter type: (_) @outside value: (_) @outside)
(global_statement (identifier) @global)
(except_clause value: (as_pattern alias: (as_pattern_target (identifier) @caught))) @handler
([(function_definition type_parameters: (type_parameter) @type_parameters)
  (class_definition type_parameters: (type_parameter) @type_parameters)
  (type_alias_statement left: (type (generic_type (type_parameter) @type_parameters)))])

; Identifiers that are not variables.
(attribute attribute: (_) @label)
(member_type (identifier) @label)
(keyword_argument name: (_) @label)
(dotted_name (identifier) (identifier) @label)
(aliased_import name: (dotted_name (identifier) @label))
(import_from_statement module_name: (dotted_name (identifier) @label))
(relative_import (dotted_name (identifier) @label))
