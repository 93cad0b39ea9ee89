#!/usr/bin/env bash
# From rules to a checked puzzle, its rating, a hint, a picture and a link. It writes to the current folder.
set -euo pipefail

cat > thermo.gw <<'WORLD'
grid 6x6
symbols 1..6
use variants
apply Latin, Boxes(2, 3), AntiKing
apply Thermo([r1c1, r2c2, r3c3]), Cage(7, [r6c5, r6c6])
WORLD

gw explain thermo.gw
gw dig thermo.gw --symmetry rotate180 --seed 1 > puzzle.txt
gw solve thermo.gw puzzle.txt
gw rate thermo.gw puzzle.txt
gw hint thermo.gw puzzle.txt
gw show thermo.gw --puzzle puzzle.txt -o thermo.svg
gw export thermo.gw --puzzle puzzle.txt --format fpuzzles --title "Thermo and king"
