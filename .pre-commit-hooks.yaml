- id: to-responses
  name: to-responses check
  description: Fail on Chat Completions calls, and on mistakes in code that calls Responses.
  entry: to-responses check
  language: python
  files: \.(py|pyw|ipynb)$
  # Each process reads the whole project, so one is faster than several.
  require_serial: true
