- id: falter
  name: falter check
  description: Reads functions through a local model, and shows where they are probably wrong.
  language: python
  entry: falter check
  # Keep "--" last in your own args, so that no file's name is taken for a flag.
  args: ["--"]
  types_or: [python, jupyter, javascript, jsx, ts, tsx, go, rust, java]
  exclude: (^|/)(node_modules|_?vendor|vendored|third[_-]party)/
  # A lead fails nothing, and pre-commit hides the output of a hook that passes.
  verbose: true
  # Each process would load the model.
  require_serial: true
