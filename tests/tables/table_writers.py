"""A data frame as a file of each format."""

import io
import zipfile

import pyreadstat
import rdata
import xlwt
from helpers import scratch_file

_ODS = (
    '<office:document-content xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0" '
    'xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"><office:body>'
    '<office:spreadsheet><table:table table:name="Data">{}</table:table></office:spreadsheet>'
    "</office:body></office:document-content>"
)


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def ods(rows, repeats=1):
    def cell(value):
        kind, key = ("string", "string-value") if isinstance(value, str) else ("float", "value")
        return f'<table:table-cell office:value-type="{kind}" office:{key}="{value}"/>'

    start = f'<table:table-row table:number-rows-repeated="{repeats}">'
    body = "".join(f"{start}{''.join(map(cell, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", _ODS.format(body))
    return file.getvalue()


def xls(rows):
    sheet = (book := xlwt.Workbook()).add_sheet("Data")
    for i, row in enumerate(rows):
        for j, value in enumerate(row):
            sheet.write(i, j, value)
    return written(book.save)


def saved_as(kind, frame, **options):
    if kind in ("xls", "ods"):
        return {"xls": xls, "ods": ods}[kind]([list(frame), *frame.to_numpy().tolist()])
    if kind == "rds" and hasattr(frame, "dtypes"):  # its writer knows only this type of text
        texts = [name for name, own in frame.dtypes.items() if own in ("str", object)]
        frame = frame.astype(dict.fromkeys(texts, "string[python]"))
    write = {
        "sav": pyreadstat.write_sav,
        "dta": pyreadstat.write_dta,
        "xpt": pyreadstat.write_xport,
        "rds": lambda frame, path, **options: rdata.write_rds(path, frame, **options),
        "rda": lambda frames, path, **options: rdata.write_rda(path, frames, **options),
        "arrow": lambda frame, path: frame.to_feather(path),
        "parquet": lambda frame, path: frame.to_parquet(path),
        "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    }[kind]
    with scratch_file() as path:
        write(frame, str(path), **options)
        return path.read_bytes()
