[(method_definition (decorator)) (field_definition (decorator))] @registered
(field_definition) @method @inherits
