# Builds the first example against an installed library: meson setup build && ninja -C build
project('first', 'c')

executable('first', 'first.c', dependencies: dependency('scalebloom'))
