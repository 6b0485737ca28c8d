"""Writes awkward CSV or JSON Lines, and what Python's own parsers select from it.

Usage: oracle.py csv|json SEED. It makes the file `input`, and for each way to choose the key, a
file `expected.N`. It prints the command's options for each, one set a line.
With `dialects` or `shuffles` it runs the command itself, on many small files.
"""
import csv
import io
import json
import random
import subprocess
import sys

PIECES = ['a', 'b', 'A', 'bc', ',', ';', '"', '""', '\n', '\r\n', ' ', '\t', 'é', 'É', 'ß', 'SS',
          '\\', '😀', '\u00a0', '0']


def text(rng):
    return ''.join(rng.choices(PIECES, k=rng.randrange(3)))


def fold(value):
    return value.strip().casefold()


def has_value(value):
    return bool(value.strip(' \t\r\n')) if isinstance(value, str) else value is not None


def write_selections(head, records, ways):
    with open('input', encoding='utf-8') as file:
        mark = '\ufeff' * (file.read(1) == '\ufeff')
    for number, (options, key_of) in enumerate(ways):
        first = {}
        for raw, parsed in records:
            key = key_of(parsed)
            has_key = any(map(has_value, key)) if isinstance(key, tuple) else has_value(key)
            first.setdefault(key if has_key else object(), raw)
        with open(f'expected.{number}', 'w', encoding='utf-8', newline='') as file:
            file.write(mark + head + ''.join(first.values()))
        print(options)


def write_input(rng, head, records):
    with open('input', 'w', encoding=rng.choice(['utf-8', 'utf-8-sig']), newline='') as file:
        file.write(head + ''.join(raw + rng.choice(['', '', '', '\r\n']) for raw, _ in records))


def make_csv(rng):
    delimiter, ending = rng.choice(',;'), rng.choice(['\n', '\r\n'])

    def line(fields):
        out = io.StringIO()
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        csv.writer(out, delimiter=delimiter, quoting=quoting).writerow(fields)
        return out.getvalue()[:-2] + ending

    head = line(['id', 'the "name"', 'note', 'size'])
    raws = [line([text(rng), text(rng), text(rng) * rng.choice([1, 1, 40]), 'x'])
            for _ in range(30000)]
    raws += [f'5" pipe{delimiter}a"b"{delimiter}{delimiter}x{ending}'] * 2
    rows = csv.reader(io.StringIO(''.join(raws), newline=''), delimiter=delimiter)
    records = list(zip(raws, rows))
    write_input(rng, head, records)
    csv_options = f'--csv -d{delimiter}'
    write_selections(head, records, [
        (f'{csv_options} -k id', lambda row: row[0]),
        (f'{csv_options} --header -k 1,2', lambda row: (row[0], row[1])),
        (f'{csv_options} --header -k 2-', lambda row: tuple(row[1:])),
        (f'{csv_options} --header', tuple),
        (f'{csv_options} -k note,1 -i --trim', lambda row: (fold(row[2]), fold(row[0]))),
    ])


def make_json(rng):
    raws = []
    for _ in range(30000):
        key = rng.choice([text(rng) + 's', 10**25 + rng.randrange(50), None, True])
        members = [('user', {'tags': [{'id': 1}], 'id': key, 'inner': {'id': 2}}),
                   ('id', text(rng)), ('list', [{'user': {'id': 3}}]), ('users', {'id': 4})]
        rng.shuffle(members)
        raw = json.dumps(dict(members), ensure_ascii=rng.random() < 0.5,
                         separators=rng.choice([(',', ':'), (' , ', ' : ')]))
        raws.append(raw.replace('"user"', rng.choice(['"user"', '"\\u0075ser"'])) + '\n')
    records = [(raw, json.loads(raw)) for raw in raws]
    write_input(rng, '', records)
    write_selections('', records, [
        ('--json-key user.id', lambda value: value['user']['id']),
        ('--json-key .id', lambda value: value['id']),
        ('--json-key id -i --trim', lambda value: fold(value['id'])),
    ])


def try_dialects(rng):
    accepted = 0
    for _ in range(150):
        dialect = rng.choice(['excel', 'excel-tab', 'unix'])
        form = {'dialect': dialect, 'quoting': rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])}
        if dialect != 'excel-tab':
            form['delimiter'] = rng.choice(',,;|')
            form['lineterminator'] = rng.choice(['\n', '\r\n', '\r'])
        raggedness, has_header = rng.choice([0, 0, 1]), rng.random() < 0.5
        rows = [[f'r{i}'] + [text(rng) for _ in range(2 + rng.randint(-raggedness, raggedness))]
                for i in range(8)]
        out = io.StringIO()
        for row in [['id', 'key', 'note']] * has_header + rows:
            line = io.StringIO()
            csv.writer(line, **{**form, 'lineterminator': '\r\n'}).writerow(row)
            out.write(line.getvalue()[:-2] + form.get('lineterminator', '\r\n'))
        options = ['--csv'] * (dialect != 'excel-tab' or rng.random() < 0.5)
        options += ['--header'] * has_header + ['-k', rng.choice(['2', 'key'][:1 + has_header])]
        run = subprocess.run(['scalebloom', 'dedup', *options], input=out.getvalue().encode(),
                             capture_output=True)
        if b'pass -d' in run.stderr or b'pass --csv' in run.stderr:
            options += ['--csv', '-d', form.get('delimiter', '\t')]
            run = subprocess.run(['scalebloom', 'dedup', *options], input=out.getvalue().encode(),
                                 capture_output=True)
        assert run.returncode in (0, 2), run
        if run.returncode == 0:
            accepted += 1
            kept = {row[1] if has_value(row[1]) else row[0]: row[0]
                    for row in reversed(rows)}.values()
            assert all(name.encode() in run.stdout for name in kept), (out.getvalue(), run)
    assert accepted > 60, accepted


def try_shuffles(rng):
    """Two fixed filters have the same bytes only if they were given the same keys."""
    choices = ['-k 1', '-k 2', '-k id', '--header -k 2', '--csv -k 2', '--csv -k v,id', '--csv',
               '-w -k 1', '-d ; -k 1-', '--header']
    accepted = 0
    for _ in range(150):
        delimiter = rng.choice(',,\t\t; ')
        cells = ['a', 'b', 'c d', '7', '', 'id', '"q"'] * 6 + ['x;y', '1,5', '5" z', '"u,v"']
        rows = [delimiter.join(rng.choices(cells, k=rng.choice([2] * 20 + [1, 3]))) + '\n'
                for _ in range(6)]
        options = rng.choice(choices).split() + rng.choice([[], [], ['--lenient'], ['--as-is']])
        results = set()
        for command in ['scalebloom create --threads 1', 'scalebloom-tiny create --threads 5'] * 2:
            rng.shuffle(rows)
            arguments = [*command.split(), '--bits', '4096', '--hashes', '3', *options, '-']
            run = subprocess.run(arguments, input=f'id{delimiter}v\n{"".join(rows)}'.encode(),
                                 capture_output=True)
            results.add((run.returncode, run.stdout))
        assert len(results) == 1, (options, rows)
        accepted += run.returncode == 0
    assert 40 < accepted < 140, accepted


if __name__ == '__main__':
    ways = {'csv': make_csv, 'json': make_json, 'dialects': try_dialects, 'shuffles': try_shuffles}
    ways[sys.argv[1]](random.Random(int(sys.argv[2])))
