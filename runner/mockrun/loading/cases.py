"""The rows of `cases`, written in the scenario or kept in a table."""

from collections.abc import Collection
from typing import NamedTuple

from mockrun.loading.source import Node
from mockrun.loading.tables import MOST_ROWS, Table, column_key
from mockrun.model.variables import BUILT_IN, escape_references

_LONGEST_LABEL = 80
_MOST_SHOWN = 12


class Case(NamedTuple):
    place: Node
    cells: dict[str, Node]  # by `column_key`


class Cases:
    """`used` are the names of the variables that the scenario uses, as it spells them."""

    def __init__(self, header: dict[str, Node], rows: list[Case], used: Collection[str]) -> None:
        self.rows = rows
        self._header = header
        self._used_keys = {column_key(name) for name in used}
        # A file that a cell includes is not among those that `used` was taken from.
        self._names = {key: key for key in header if key not in BUILT_IN}
        for name in used:
            if column_key(name) in header:
                self._names[name] = column_key(name)
        for name in self._names.keys() & BUILT_IN:
            message = f"${{{name}}} is one of mockrun's own variables, so it cannot be a column."
            raise header[name].invalid(message, "Give it another name.")

    def variables(self, case: Case) -> dict[str, Node]:
        return {name: case.cells[key] for name, key in self._names.items() if key in case.cells}

    def label(self, case: Case) -> str:
        if "case" in case.cells and case.cells["case"].value.strip():
            return " ".join(_as_written(case.cells["case"]).split())
        parts = []
        for key, cell in case.cells.items():
            if key in self._used_keys:
                parts.append(f"{self._header[key].value}={_as_written(cell)}")
        label = ", ".join(parts)
        if label and label.isprintable() and len(label) <= _LONGEST_LABEL:
            return label
        return f"line {case.place.line}"

    def shown(self, case: Case) -> str:
        """For a failure. A long cell is left out whole, since a part of a secret is not masked."""
        parts = []
        for key, cell in case.cells.items():
            if key in self._used_keys or key == "case":
                text = _as_written(cell)
                is_brief = text.isprintable() and len(text) <= _LONGEST_LABEL
                parts.append(f"{self._header[key].value}={text if is_brief else '...'}")
        place = f"{case.place.source.name}:{case.place.line}"
        sentence = f"The case is at {place}:  {', '.join(parts[:_MOST_SHOWN])}".rstrip(": ")
        is_from_a_table = case.place.value is None
        if is_from_a_table and (case is self.rows[0] or case is self.rows[-1]):
            sentence += "\nEvery row under the header is a case, even one of units or totals."
        return sentence

    @property
    def is_used(self) -> bool:
        return not self._used_keys.isdisjoint(self._header)

    def has(self, name: str) -> bool:
        return column_key(name) in self._header

    def describe(self) -> str:
        first = next(iter(self._header.values()))
        names = ", ".join(node.value for node in self._header.values())
        return f"The cases at {first.source.name}:{first.line} have these columns: {names[:300]}."

    def refuse_misspelt_columns(self) -> None:
        """A written row may leave a value to `vars`. That must not hide a misspelt name."""
        needed = self._used_keys.intersection(self._header) - {"case"}
        for case in self.rows:
            lacking = sorted(needed - case.cells.keys())
            unused = sorted(case.cells.keys() - needed - {"case"})
            if lacking and unused:
                message = f'This case has "{unused[0]}", which is not used, but no "{lacking[0]}".'
                raise case.place.invalid(message, "Correct the name.")


def _as_written(cell: Node) -> str:
    return str(cell.value).replace("$${", "${")


def from_table(table: Table, used: Collection[str]) -> Cases:
    source = table.source
    header = {
        key: Node(table.header.cells[place].strip(), source, table.header.line, 0)
        for key, place in table.columns.items()
    }
    rows = []
    for row in table.rows:
        line = Node(None, source, row.line, 0)
        cells = {
            key: line.with_value(escape_references(row.cells[place]))
            for key, place in table.columns.items()
        }
        rows.append(Case(line, cells))
    return Cases(header, rows, used)


def from_list(section: Node, used: Collection[str]) -> Cases:
    if len(section.value) > MOST_ROWS:
        message = f"These cases are over the limit of {MOST_ROWS:,} rows."
        raise section.invalid(message, "Split them between several scenarios.")
    header: dict[str, Node] = {}
    rows = []
    for row in section.value:
        if not row.value:
            hint = "Give it values, as in:  - {status: 401}"
            raise row.invalid("This case is empty.", hint)
        cells = {}
        for name, cell in row.value.items():
            key = column_key(name)
            if key in cells:
                message = f'This case has "{name}" twice.'
                raise row.keys[name].invalid(message, "Remove one.")
            header.setdefault(key, row.keys[name])
            cells[key] = cell
        rows.append(Case(row, cells))
    cases = Cases(header, rows, used)
    cases.refuse_misspelt_columns()
    return cases
