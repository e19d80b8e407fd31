"""Programs for a scripted model to say."""


def program(*steps, answer):
    """`steps` are (tag comment, statement) pairs."""
    body = "".join(f"    # {comment}\n    {code}\n" for comment, code in steps)
    return f"def solution(df):\n    # PLAN: Work it out.\n{body}    # ANSWER\n    return {answer}\n"


def filtered(condition, answer="[len(rows)]"):
    return program(("FILTER: the rows asked about", f"rows = df[{condition}]"), answer=answer)


WEST = filtered("df['Region'] == 'West'")
EAST = filtered("df['Region'] == 'East'")
BROKEN = filtered("df['Region'] == 'West'", "[rows.size_of()]")
REFUSAL = "def solution(df):\n    # PLAN: No answer: the table has no customer age.\n"
