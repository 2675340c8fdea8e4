"""A small synthetic imitation of MGCD's layout. Only the weather tells its two classes apart."""

import io

from openpyxl import Workbook

from tests.pictures import encoded, picture, write

HEADINGS = ["Number", "Name", "Temperature(℃)", "Humidity(%RH)", "Pressure(hpa)", "Wind speed(m/s)"]


def workbook(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def write_mgcd(folder, train=12, test=4):
    for side, numbers in (("train", range(train)), ("test", range(train, train + test))):
        for place, name in enumerate(("1_cumulus", "4_clearsky")):
            rows = [
                [n, f"{name}_{n:06}", 20 + n % 3, 80 - 50 * place + n % 5, 1010.5, n % 2] for n in numbers
            ]
            rows[0] += [None, "mean", 3.5]
            write(folder / side / f"{name}.xlsx", workbook(HEADINGS, *rows))
            for number, picture_name, *_ in rows:
                write(folder / side / name / f"{picture_name}.jpg", encoded(picture(100 * place + number)))
    return folder
