# What scripts/install takes from conda-forge to build fragtune without root.
name: fragtune
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cmake >=3.18
  - make
  - pkg-config
  - openmpi >=5
  - libsqlite >=3.26
  - json-c >=0.14
  - zlib
  - nlopt
  - ncurses
  - elfutils
  - papi
  - brotli
  # For your own programs in C++, Fortran and Python.
  - cxx-compiler
  - fortran-compiler
  - python
  - mpi4py
