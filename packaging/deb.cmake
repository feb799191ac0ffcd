# The .deb holds the tarball's tree. scripts/package gives cpack that, the version and the oldest glibc.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME wattbridge)
set(CPACK_PACKAGE_FILE_NAME wattbridge)
set(CPACK_PACKAGE_CONTACT "The wattbridge maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "GPU hardware counters to watts")
set(CPACK_PACKAGE_DESCRIPTION
    "Fits a power model for a GPU from a few measurements, and says how far to trust it.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
