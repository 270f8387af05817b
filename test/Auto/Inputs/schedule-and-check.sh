#!/usr/bin/env bash
# Prints a function's recipe, holds it against the test's lines that bear the function's name, and
# checks its results.
#
#   schedule-and-check.sh TEST RECIPE FILE FUNCTION [option of check]...
set -euo pipefail
gpuopt auto "$(dirname "$0")/$3.c" --function "$4" -o "$2"
FileCheck "$1" --check-prefix="$4" --implicit-check-not=refused <"$2"
gpuopt check "$2" "${@:5}"
