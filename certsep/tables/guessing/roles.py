"""Choosing the label, the features and the rows to use, by the options and then the defaults."""

from collections.abc import Collection, Sequence
from itertools import takewhile

from certsep.errors import InputError
from certsep.runtime.text import named, option, quoted
from certsep.tables import spelling
from certsep.tables.guessing import omissions
from certsep.tables.guessing.labels import choose_label, read_labels
from certsep.tables.guessing.variables import Variable
from certsep.tables.reading import Column, Reading
from certsep.tables.table import Declaration, Table

_FEW_LEVELS, _ENOUGH_ROWS = 50, 10


class Roles:
    """The rows that are used, and what each column is for. `counts` are set apart as numbers."""

    def __init__(self, table: Table, reading: Reading, counts: Sequence[Column] = ()) -> None:
        self.table, self.reading, options = table, reading, reading.options
        apart = table.labels.names if table.labels else ()
        categorical = [column for column in options.categorical if column not in apart]
        lists = categorical, options.drop, options.columns, counts
        as_levels, dropped, chosen, self.counts = map(table.find, lists)
        self._as_levels, self._asked = set(as_levels), {*as_levels, *chosen}
        variables = list(filter(self._is_usable, self._choose_columns(dropped, chosen)))
        unasked = [variable for variable in variables if variable.column not in self._as_levels]
        numeric = {v.column: v for v in unasked if not (v.has_levels or v.words)}
        self._announce(unasked, coded := [v for v in variables if v.column not in numeric])
        for variable in (each for each in numeric.values() if each.column not in self._asked):
            omissions.warn_of_id(variable, reading)
        counted = [Variable(table, column, options.missing) for column in self.counts]
        for variable in (each for each in counted if each.words):
            reading.refuse(variable.stray_word_error())
        needed = list(numeric.values()) if options.on_missing == "level" else variables
        self.rows = omissions.complete_rows(table, self.label, needed + counted, reading)
        is_asked = self.label and not apart and self.label.column in self._as_levels
        is_verbatim = bool(is_asked) or len(categorical) < len(options.categorical)
        self.y, self.classes = read_labels(self.label, self.rows, reading, is_verbatim)
        self.categorical = {variable.column: variable.levels(self.rows) for variable in coded}
        # By place among the features: the length of a column's lists, or 0 if it has levels.
        wide = {v.column: v.declared.width for v in variables if v.declared.width}
        wide |= dict.fromkeys(self.categorical, 0)
        self.widths = {k: wide[j] for k, j in enumerate(self.features if wide else ()) if j in wide}

    def _choose_columns(self, dropped: list[int], chosen: list[int]) -> list[Variable]:
        """Set the label and the features. Return the features that need a close look."""
        table, options, every = self.table, self.reading.options, range(len(self.table.names))
        margins = {*takewhile(self._is_margin, every), *takewhile(self._is_margin, every[::-1])}
        kept = _except(every, taken := {*dropped, *self.counts, *margins})
        if len(kept) < 2 and options.labelled and options.label is None and not table.labels:
            raise self._no_features()
        self.label = choose_label(table, kept, self.reading) if options.labelled else None
        if table.labels and not options.labelled:
            self.reading.notices.append("its own labels are not used")
        own = {self.label.column} if self.label and not table.labels else set()
        self.n_columns = len(every) - len(margins) - len(own)
        # The other columns, of which there may be a million, hold nothing but numbers.
        unclear = {j for j, said in table.declared.items() if said != Declaration("numbers")}
        unclear.update(table.cells.non_numbers, self._as_levels)
        unclear.update(every if options.missing else omissions.suspects(table))
        columns = _except(chosen or every, taken | own)
        variables = [Variable(table, j, options.missing) for j in columns if j in unclear]
        variables = omissions.features_among(variables, self._asked, self.reading)
        self.features = _except(columns, unclear - {variable.column for variable in variables})
        if not self.features:
            raise self._no_features()
        return variables

    def _is_margin(self, column: int) -> bool:
        """Whether a column may be only a separator at the start or the end of each line."""
        is_nameless = self.table.lines and not isinstance(self.table.title(column), str)
        return bool(is_nameless) and Variable(self.table, column, ()).is_blank

    def _no_features(self) -> InputError:
        hint = f"see {option('columns')} and {option('categorical')}"
        if len(self.table.names) == 1 and self.table.unit == "line":
            hint = f"if it has several columns, give their {option('separator')}"
        return self.reading.error(f"it has no column left for the features; {hint}")

    def _is_usable(self, variable: Variable) -> bool:
        """Whether a column can be a feature. If not, that is an obstacle."""
        words, declared, title = variable.words, variable.declared, variable.title
        is_asked, drop = variable.column in self._as_levels, f"{option('drop')} leaves it out"
        has_units = declared.kind != "text" and all(map(spelling.is_number_with_unit, words))
        if holds := declared.fault or (is_asked and declared.width and "lists"):
            error = self.reading.error(f"{title} holds {holds}; {drop}")
        elif is_asked or variable.has_levels or not words:
            return True
        elif variable.n_numbers or has_units or declared.kind == "numbers":
            error = variable.stray_word_error()
        elif len(words) > _FEW_LEVELS:
            remedy = f"{drop}, and {option('categorical')} makes a feature of each"
            error = self.reading.error(f"{title} has {len(words):,} different texts; {remedy}")
        else:
            return True
        self.reading.refuse(error, drop=variable.reference)
        return False

    def _announce(self, unasked: list[Variable], coded: list[Variable]) -> None:
        n_rows, reading = self.table.n_rows, self.reading
        drop_or = f"leave it out with {option('drop')}, or say "
        for variable in (each for each in unasked if each.words):
            title, name = variable.title, variable.reference
            confirm = option("categorical", name)
            if not variable.has_levels:
                reading.refuse_if_strict(f"{title} holds text", drop_or, categorical=name)
                number = self.table.reference(variable.column, by_name=False)
                reading.guessed.setdefault("categorical", []).append(number)
                for group in spelling.lookalikes(sorted(variable.words))[:1]:
                    doubt = f"in {title}, {' and '.join(map(quoted, group[:2]))} are two levels"
                    reading.warn(doubt, f"{confirm} confirms that")
            most = n_rows - 1 if variable.has_levels else n_rows // 2
            if len(variable.words) > most and n_rows >= _ENOUGH_ROWS:
                reading.warn(f"{title} has a level for nearly every row", drop_or + confirm)
        numerals = [v for v in unasked if v.declared.kind == "numerals" and not v.words]
        for what, done in (("read as numbers the text in", numerals), ("one-hot encoded", coded)):
            if done:
                reading.notices.append(f"{what} {named('column', [quoted(v.name) for v in done])}")


def _except(columns: Sequence[int], unwanted: Collection[int]) -> Sequence[int]:
    """Leave some columns out. A range that loses none stays a range, however long it is."""
    return [j for j in columns if j not in unwanted] if unwanted else columns
