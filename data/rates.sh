#!/usr/bin/env bash
# Write the three rates_*.csv files: 1,000 proved trials for each point of the first paper's
# Figures 2 and 3, under both laws of the biases.
set -euo pipefail
cd "$(dirname "$0")"
biases=25,50,100,150,200,250,300,360,500,1500

both_laws() {
    for law in symmetric positive; do
        certsep sweep "$@" --biases $law --trials 1000 --seed 0 --jobs 2 --csv
    done
}
one_header() { awk 'NR == 1 || !/^width/'; }

{
    both_laws three_rings.csv --widths 30 --max-biases $biases --depths 1,2
    both_laws three_rings.csv --widths 30 --max-biases $biases --depths 2 --second-bias same
} | one_header >rates_by_bias.csv
both_laws three_rings.csv --widths 20,30,40,60,80 --depths 1,2 | one_header >rates_by_width.csv
both_laws spheres.npz --widths 110,120,130,140,150 --depths 1,2 | one_header >rates_spheres.csv
