; A program is valid Python 3. The grammar also accepts two statements of Python 2.

(ERROR) @invalid
(MISSING) @missing
(print_statement) @invalid
(exec_statement) @invalid
