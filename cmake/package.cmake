# `cpack` in the build folder makes a Debian package and an archive.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The Ringside project")
set(CPACK_PACKAGE_DESCRIPTION "Records and explains lock contention, and checks concurrent C++ under the memory model.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The libraries that a user needs in order to link a check.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libboost-context-dev, libdw-dev, libfmt-dev, librapidcheck-dev, libzydis-dev")
include(CPack)
