; The plan comes first: `# PLAN: Count the rows.`

((comment) @plan
  (#match? @plan "^#\\s*PLAN\\s*:"))

; Every operation follows a tag: `# FILTER: orders from the West`, or the tag alone.

((comment) @tag
  (#match? @tag "^#\\s*[A-Z]{3,}\\s*(:|$)")
  (#not-match? @tag "^#\\s*(PLAN|TODO|FIXME|NOTE)\\b"))
