"""Choosing the label, the features and the rows to use, by the options and then the defaults."""

from collections.abc import Callable, Collection, Sequence
from itertools import takewhile

from certsep.errors import InputError
from certsep.runtime.text import named, option, quoted
from certsep.tables import spelling
from certsep.tables.columns import position, positions, references
from certsep.tables.guessing.gaps import complete_rows
from certsep.tables.guessing.identifiers import is_index, is_row_names, looks_like_id
from certsep.tables.guessing.labels import guess_label, label_variable, read_labels
from certsep.tables.guessing.variables import Variable, lookalikes
from certsep.tables.options import Column
from certsep.tables.reading import Reading
from certsep.tables.table import Table

_FEW_LEVELS = 50
_ENOUGH_ROWS = 10


class Roles:
    """The rows that are used, and what each column is used for.

    `counts` are columns of numbers that are set apart from the features.
    """

    def __init__(self, table: Table, reading: Reading, counts: Sequence[Column] = ()) -> None:
        self.table, self.reading, self.options = table, reading, reading.options
        options, apart = reading.options, table.labels.names if table.labels else ()
        categorical = [column for column in options.categorical if column not in apart]
        as_levels, dropped, chosen, self.counts = (
            positions(columns, table.names, table.where)
            for columns in (categorical, options.drop, options.columns, counts)
        )
        self._categorical, self._dropped = set(as_levels), set(dropped)
        self._named = {*as_levels, *chosen}
        # Only these need a close look. The rest, of which there may be a million, are all numbers.
        every = range(len(table.names))
        unsure = (
            every if options.missing else {*table.not_all_numbers(), *as_levels, *table.declared}
        )
        self._unclear = {j: Variable(table, j, options) for j in unsure}

        margins = self._margins()
        taken = {*dropped, *self.counts, *margins}
        self.label = self._label(_except(every, taken))
        own = [self.label.column] if self.label and self.label.table is table else []
        self.n_columns = len(table.names) - len(margins) - len(own)
        self.features = self._features(_except(chosen or every, taken.union(own)))
        unclear = [self._unclear[j] for j in _among(self.features, self._unclear)]
        unclear = list(filter(self._is_usable, unclear))
        self.widths = {each.column: each.declared.width for each in unclear if each.declared.width}
        self.categorical = {each.column: each for each in unclear if self._is_categorical(each)}
        self._announce(unclear)
        for column in () if table.indexed else self.features:
            if column not in self.categorical and column not in self._named:
                self._warn_of_id(self._variable(column))
        needed = list(map(self._variable, self.counts))
        for variable in (each for each in needed if each.words):
            reading.refuse(variable.stray_word_error())
        if options.on_missing == "level":
            unclear = [each for each in unclear if each.column not in self.categorical]
        self.rows = complete_rows(table, self.label, [*unclear, *needed], reading)
        is_verbatim = len(categorical) < len(options.categorical) or bool({*own} & {*as_levels})
        self.y, self.classes = read_labels(self.label, self.rows, reading, verbatim=is_verbatim)

    def _variable(self, column: int) -> Variable:
        return self._unclear.get(column) or Variable(self.table, column, self.options)

    def _features(self, columns: Sequence[int]) -> Sequence[int]:
        """Drop the columns of each kind that is no feature, unless the user asked for them."""
        table, reading = self.table, self.reading
        kinds: dict[str, Callable[[Variable], object]] = {
            "meta": lambda each: each.declared.role,
            "empty": lambda each: each.column in self._unclear and each.is_empty,
            "index": is_index,
            "row-name": lambda each: each.column in self._unclear and is_row_names(each),
        }
        if self.options.on_missing == "drop-columns":
            kinds["incomplete"] = lambda each: each.column in self._unclear and each.missing.any()
        for kind, test in kinds.items():
            suspects = _among(columns, self._unclear) if table.indexed else columns
            suspects = suspects if kind == "incomplete" else _except(suspects, self._named)
            if found := [j for j in suspects if test(self._variable(j))]:
                titles = named(f"{kind} column", [quoted(table.title(j)) for j in sorted(found)])
                numbers = references(sorted(found), table.names)
                if kind not in ("meta", "incomplete"):
                    doubt, keep = f"it seems to have the {titles}", option("columns")
                    reading.refuse_if_strict(doubt, f"say {keep}, or ", drop=",".join(numbers))
                reading.notices.append(f"dropped the {titles}")
                reading.guessed.setdefault("drop", []).extend(numbers)
                columns = _except(columns, set(found))
        if not columns:
            raise self._no_features()
        return columns

    def _label(self, kept: Sequence[int]) -> Variable | None:
        options, table = self.options, self.table.labels or self.table
        if not options.labelled:
            if self.table.labels:
                self.reading.notices.append("its own labels are not used")
            return None
        if self.table.labels:
            kept = range(len(table.names))
        elif len(kept) < 2 and options.label is None:
            raise self._no_features()
        if options.label is not None:
            column = position(options.label, table.names, table.where)
        elif len(kept) == 1:
            column = 0
        elif self.table.labels and not isinstance(table.names[0], str):
            remedy = f"choose one with {option('label')}"
            raise InputError(f"{table.where} has {len(kept):,} columns; {remedy}")
        else:
            try:
                column = guess_label(table, kept, self.reading)
            except InputError as error:  # the other columns may have obstacles too
                self.reading.refuse(error)
                return None
        if column not in kept:
            use = "dropped" if column in self._dropped else "a count or empty"
            raise self.reading.error(f"column {options.label} is both the label and {use}")
        label = label_variable(table, column, options)
        if holds := label.declared.fault or (label.declared.width and "lists"):
            raise InputError(f"{table.where}: {label.title} holds {holds}, so it is no label")
        return label

    def _no_features(self) -> InputError:
        hint = f"see {option('columns')} and {option('categorical')}"
        if len(self.table.names) == 1 and self.table.unit == "line":
            hint = f"if it has several columns, give their {option('separator')}"
        return self.reading.error(f"it has no column left for the features; {hint}")

    def _margins(self) -> set[int]:
        """Return the columns that are only a separator at the start or the end of each line."""
        table = self.table

        def is_blank(column: int) -> bool:
            if table.lines is None or isinstance(table.title(column), str):
                return False
            return column in self._unclear and self._unclear[column].is_blank

        columns = range(len(table.names))
        return {*takewhile(is_blank, columns), *takewhile(is_blank, reversed(columns))}

    def _is_usable(self, variable: Variable) -> bool:
        """Whether a column can be a feature. If not, that is an obstacle."""
        words, declared, title = variable.words, variable.declared, variable.title
        is_asked = variable.column in self._categorical
        has_units = declared.kind != "text" and all(map(spelling.is_number_with_unit, words))
        if holds := declared.fault or (is_asked and declared.width and "lists"):
            error = self.reading.error(f"{title} holds {holds}; {option('drop')} leaves it out")
        elif is_asked or variable.has_levels or not words:
            return True
        elif variable.n_numbers or has_units or declared.kind == "numbers":
            error = variable.stray_word_error()
        elif len(words) > _FEW_LEVELS:
            error = self.reading.error(
                f"{title} has {len(words):,} different texts; {option('drop')} leaves it out, "
                f"and {option('categorical')} makes a feature of each"
            )
        else:
            return True
        self.reading.refuse(error, drop=variable.reference)
        return False

    def _is_categorical(self, variable: Variable) -> bool:
        return variable.column in self._categorical or variable.has_levels or bool(variable.words)

    def _announce(self, unclear: list[Variable]) -> None:
        n_rows, reading = self.table.n_rows, self.reading
        unasked = [each for each in unclear if each.column not in self._categorical]
        guessed = [each for each in unasked if each.words and not each.has_levels]
        drop_or = f"leave it out with {option('drop')}, or say "
        for variable in guessed:
            doubt = f"{variable.title} holds text"
            reading.refuse_if_strict(doubt, drop_or, categorical=variable.reference)
            for group in lookalikes(sorted(variable.words))[:1]:
                spellings = " and ".join(map(quoted, group[:2]))
                doubt = f"in {variable.title}, {spellings} are two levels"
                reading.warn(doubt, f"{option('categorical', variable.reference)} confirms that")
        for variable in unasked:
            most = n_rows - 1 if variable.has_levels else n_rows // 2
            if len(variable.words) > most and n_rows >= _ENOUGH_ROWS:
                doubt = f"{variable.title} has a level for nearly every row"
                reading.warn(doubt, drop_or + option("categorical", variable.reference))
        if guessed:
            columns = [each.column for each in guessed]
            reading.guessed["categorical"] = references(columns, self.table.names)
        numerals = [v for v in unasked if v.declared.kind == "numerals" and not v.words]
        for what, done in (
            ("read as numbers the text in", numerals),
            ("one-hot encoded", self.categorical.values()),
        ):
            if titles := [quoted(variable.name) for variable in done]:
                reading.notices.append(f"{what} {named('column', titles)}")

    def _warn_of_id(self, variable: Variable) -> None:
        title, remedy = variable.title, f"{option('drop', variable.reference)} leaves it out"
        if self.table.names[variable.column] == "":
            self.reading.warn(f"{title} has no name", f"if it is an index, {remedy}")
        elif looks_like_id(variable):
            doubt, keep = f"{title} looks like an ID but is a feature", option("columns")
            self.reading.warn(doubt, f"{remedy}, and {keep} keeps it", drop=variable.reference)


def _among(columns: Sequence[int], wanted: Collection[int]) -> Sequence[int]:
    return [j for j in columns if j in wanted] if wanted else []


def _except(columns: Sequence[int], unwanted: Collection[int]) -> Sequence[int]:
    """Leave some columns out. A range that loses none stays a range, however long it is."""
    return [j for j in columns if j not in unwanted] if unwanted else columns
