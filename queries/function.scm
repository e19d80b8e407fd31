; A program is one function, `solution(df)`, that returns a value.

(module
  (function_definition
    name: (identifier) @_name
    (#eq? @_name "solution")) @solution)

(module
  (function_definition
    parameters: (parameters
      .
      [(identifier) @_table
       (typed_parameter . (identifier) @_table)]
      .)
    (#eq? @_table "df")) @takes-table
  (#not-match? @takes-table "^async"))

(return_statement (expression)) @return
(return_statement (expression_list)) @return
