"""Tables for a notebook, which need no pandas."""

from collections.abc import Mapping, Sequence
from html import escape

_MOST_ROWS = 200


def _cell(value: object) -> str:
    return f"<td>{escape(f'{value:.6g}' if isinstance(value, float) else str(value))}</td>"


def html_table(rows: Sequence[Mapping[str, object]], columns: Sequence[str] = ()) -> str:
    """The first rows, in the given columns or else in all."""
    columns = columns or list(dict.fromkeys(key for row in rows for key in row))
    head = "".join(f"<th>{escape(column)}</th>" for column in columns)
    body = "".join(
        f"<tr>{''.join(_cell(row.get(column, '')) for column in columns)}</tr>"
        for row in rows[:_MOST_ROWS]
    )
    rest = f"<p>and {len(rows) - _MOST_ROWS} more rows</p>" if len(rows) > _MOST_ROWS else ""
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{rest}"


def html_summary(text: str, label: str, table: str) -> str:
    """The text, and the table folded below it."""
    return f"<pre>{escape(text)}</pre><details><summary>{escape(label)}</summary>{table}</details>"
