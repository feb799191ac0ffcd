# Where installed files go, and how installed programs find their libraries.

if(SKBUILD)
  set(CMAKE_INSTALL_BINDIR ${SKBUILD_SCRIPTS_DIR})
else()
  set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries go, under the prefix")
  include(GNUInstallDirs)
endif()

# The first entry serves the tarball's own libraries, and the link path those of a conda environment.
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib/wattbridge")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
