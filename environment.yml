# The toolchain and the libraries that bowshot is built with. `./dev` installs it.
channels:
  - conda-forge
dependencies:
  - gxx=14.4
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - mold=2.40.4
  - python=3.12
  - uv=0.12.21
  - libarrow=25.0.0
  - libarrow-compute=25.0.0
  - libparquet=25.0.0
  - libadbc-driver-manager=1.10.0
  - libpq=18.6
  - mariadb-connector-c=3.4.8
  - libsqlite=3.54.1
  - libduckdb=1.5.1
  - cli11=2.7.2
  - simdjson=4.6.11
  - fast_float=8.1.0
  - libhwy=1.4.0
  - xxhash=0.8.3
  - gtest=1.18.0
