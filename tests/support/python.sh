# shellcheck shell=bash
# Sets PYTHON to one that has mpi4py and NumPy, or skips.
for PYTHON in python3 /usr/bin/python3 ""; do
    [[ $PYTHON ]] || skip "no Python has mpi4py and NumPy"
    ! "$PYTHON" -c 'import mpi4py, numpy' 2>/dev/null || break
done
export PYTHONDONTWRITEBYTECODE=1
