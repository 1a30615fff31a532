"""Users' SQL conditions, checked to be plain expressions and made to work on cells of text."""

import json
from collections.abc import Iterator
from typing import Any

import duckdb

from tdkit.errors import InputError
from tdkit.io.tables import Table, cause

Node = dict[str, Any]

# Anything else could read beyond the row: a subquery, a window, a star or a parameter.
_ALLOWED = {
    *("BETWEEN", "CASE", "CAST", "COLLATE", "COLUMN_REF", "COMPARISON", "CONJUNCTION"),
    *("CONSTANT", "FUNCTION", "OPERATOR", "TYPE"),
}
_ARITHMETIC = {*"+-*/%^", "//", "**", "abs", "ceil", "floor", "greatest", "least", "round", "sign"}
_LOGIC = {"CONJUNCTION_AND", "CONJUNCTION_OR", "OPERATOR_NOT"}
_SAMPLED_ROWS = 2_000


def condition(table: Table, role: str, text: str) -> str:
    """SQL that is true for the rows where the expression `text` is, and false for the others."""
    try:
        statement = _parsed(table, text)
        expression = statement["statements"][0]["node"]["select_list"][0]
        _bind(table, expression, expression)
        sql = _written(table, statement).removeprefix("SELECT ")
        # A filter refuses what would change the number of rows, such as a sum or an unnest.
        kind = table.relation.filter(f"({sql}) IS NULL").project(sql).types[0]
        if str(kind) != "BOOLEAN":
            raise InputError(f"it gives {kind}, not true or false")
    except (InputError, duckdb.BinderException, duckdb.CatalogException) as error:
        reason = cause(error) if isinstance(error, duckdb.Error) else error
        raise InputError(f"{role}={text!r} is not a column or a condition: {reason}") from None
    return f"coalesce({sql}, false)"


def _parsed(table: Table, text: str) -> Node:
    def tree(select: str) -> Any:
        found = table.connection.execute("SELECT json_serialize_sql(?)", [select]).fetchall()
        return json.loads(found[0][0])

    def clauses(statement: Node) -> list[Node]:
        return [_bare(s["node"] | {"select_list": None}) for s in statement["statements"]]

    statement = tree(f"SELECT {text}")
    if statement["error"]:
        raise InputError(statement["error_message"])
    if clauses(statement) == clauses(tree("SELECT 1")):
        expression, *others = statement["statements"][0]["node"]["select_list"]
        if not others and not expression.get("alias"):
            return statement  # type: ignore[no-any-return]
    raise InputError("it must be one SQL expression, with nothing after it")


def _bare(part: Any) -> Any:
    """Part of a syntax tree, without its places in the text."""
    if isinstance(part, dict):
        return {key: _bare(value) for key, value in part.items() if "location" not in key}
    return part


def _operands(part: Any) -> Iterator[Node]:
    for item in part.values() if isinstance(part, dict) else part:
        if isinstance(item, dict) and "class" in item:
            yield item
        elif isinstance(item, dict | list):
            yield from _operands(item)


def _bind(table: Table, node: Node, parent: Node) -> None:
    """Replace each column's name, in place, by SQL for it in the type that its use calls for."""
    if node["class"] not in _ALLOWED:
        raise InputError(
            f"it may use only the cells of its own row, and no {node['class'].lower()}"
        )
    if node["class"] != "COLUMN_REF":
        before = json.loads(json.dumps(node))
        for operand in list(_operands(node)):
            _bind(table, operand, before)
        return
    sql = _cell(table, _name(node), parent)
    node.clear()
    node.update(_parsed(table, sql)["statements"][0]["node"]["select_list"][0])


def _name(node: Node) -> str:
    return ".".join(node["column_names"])


def _cell(table: Table, name: str, parent: Node) -> str:
    cell = table.column(name)
    if not table.is_text(name):
        return cell
    kinds = {_kind(table, operand) for operand in _operands(parent)}
    compared = parent["class"] in ("COMPARISON", "BETWEEN") or "_IN" in parent["type"]
    if (
        parent["type"] in _LOGIC
        or parent["class"] == "COLUMN_REF"
        or (compared and "flag" in kinds)
    ):
        read, expected = table.flag(name), "true or false"
    elif _kind(table, parent) == "number" or (
        compared and "text" not in kinds and ("number" in kinds or kinds == {"digits"})
    ):
        read, expected = table.numbers(name)[0], "a number"
    else:
        return table.text(cell)
    complaint = f"{name} is used as {expected}, but holds ".replace("'", "''")
    unread = f"CASE WHEN {table.text(cell)} IS NOT NULL THEN error('{complaint}' || {cell}) END"
    return f"coalesce({read}, {unread})"


def _kind(table: Table, node: Node) -> str | None:
    """What an operand plainly is: a number, a flag, text, or a column of text that is digits."""
    if node["class"] == "COLUMN_REF":
        name = _name(node)
        wordy = f"{table.column(name)} IS NOT NULL AND {table.numbers(name)[0]} IS NULL"
        if table.relation.limit(_SAMPLED_ROWS).filter(wordy).limit(1).fetchall():
            return None
        return "digits" if table.is_text(name) else "number"
    if node["class"] == "FUNCTION":
        return "number" if node["function_name"] in _ARITHMETIC else None
    if node["class"] == "OPERATOR":
        kinds = {_kind(table, operand) for operand in _operands(node)}
        return "number" if "COALESCE" in node["type"] and "number" in kinds else None
    if node["class"] not in ("CONSTANT", "CAST") or "COLUMN_REF" in json.dumps(node):
        return None
    statement = _parsed(table, "1")
    statement["statements"][0]["node"]["select_list"] = [node]
    kind = table.connection.sql(_written(table, statement)).types[0].id
    if kind in ("varchar", "boolean"):
        return "text" if kind == "varchar" else "flag"
    return "number" if "int" in kind or kind in ("decimal", "double", "float") else None


def _written(table: Table, statement: Node) -> str:
    query = "SELECT json_deserialize_sql(?::JSON)"
    return str(table.connection.execute(query, [json.dumps(statement)]).fetchall()[0][0])
