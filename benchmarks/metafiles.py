"""List each method's configs in its metafile, with its measured rows of ``cpu_methods``.

A metafile's ``Collections`` are kept as they are. No published figure goes into one.
"""

import argparse
import csv
from pathlib import Path

import yaml

from focus_mm.engine.config.files import CONFIG_ROOT, shipped_configs
from focus_mm.sweeps import Sweep, load_sweep


def measured_row(sweep: Sweep, row: str, means: list[dict[str, str]], options: str) -> dict:
    first = means[0]
    result = {
        'Task': 'Generalized Category Discovery',
        'Dataset': f'{first["dataset"]}, real to sketch ({first["marks"]})',
        'Metrics': {
            f'Measured {line["score"].capitalize()} (k-means, K given)': round(
                float(line['measured']), 1
            )
            for line in means
        },
    }
    metadata = {
        'Measured by': f"focus-mm benchmark {sweep.name} --rows '{row}' {options}".strip(),
        'Setting': ' '.join(sweep.notes),
        'Seeds': int(first['seeds'].split()[0]),
    }
    return {'Name': f'{sweep.name}: {row}', 'Metadata': metadata, 'Results': [result]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('table', type=Path, help="the sweep's cpu_methods.csv")
    parser.add_argument('--options', default='', help='those that the sweep was run with')
    args = parser.parse_args()
    with args.table.open(newline='', encoding='utf-8') as file:
        means = [
            line
            for line in csv.DictReader(file)
            if line['protocol'] == 'kmeans' and line['score'] in ('all', 'old', 'new')
            if line['measured'] and not line['source']
        ]
    sweep = load_sweep('cpu_methods')
    for metafile in CONFIG_ROOT.glob('*/metafile.yml'):
        collections = yaml.safe_load(metafile.read_bytes())['Collections']
        models = []
        for name, config in shipped_configs().items():
            if config.parent != metafile.parent:
                continue
            place = {
                'In Collection': collections[0]['Name'],
                'Config': config.relative_to(CONFIG_ROOT.parent).as_posix(),
            }
            models.append({'Name': name} | place)
            # The first row of a config is the method itself; later ones are variants.
            row = next((row for row, each in sweep.rows.items() if each.config == name), '')
            if own := [line for line in means if line['row'] == row]:
                models.append(measured_row(sweep, row, own, args.options) | place)
        content = dict(Collections=collections, Models=models)
        metafile.write_text(yaml.safe_dump(content, sort_keys=False, width=100))


if __name__ == '__main__':
    main()
