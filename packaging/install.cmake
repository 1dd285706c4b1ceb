# What `make install` and the packages hold. No path is fixed inside any file, so an install may be moved.
set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(here ${CMAKE_CURRENT_LIST_DIR})
set(PROJECT_DESCRIPTION ".NET 10 runtime that starts fast, checks unsafe code and embeds from C")

install(TARGETS claret RUNTIME DESTINATION bin)
install(DIRECTORY ${SUPPORT_FOLDER} DESTINATION lib)

set_target_properties(libclaret PROPERTIES EXPORT_NAME claret)
install(TARGETS libclaret EXPORT claret LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(FILES include/claret.h DESTINATION include)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(claret-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT claret NAMESPACE claret:: FILE claret-config.cmake DESTINATION lib/cmake/claret)
install(FILES ${PROJECT_BINARY_DIR}/claret-config-version.cmake DESTINATION lib/cmake/claret)
configure_file(${here}/claret.pc.in claret.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/claret.pc DESTINATION lib/pkgconfig)

# The manual page takes its commands and options from --help, and the completion reads --help when it is used.
configure_file(${here}/claret.1.in claret.1.in @ONLY)
add_custom_command(OUTPUT claret.1
    COMMAND claret --help > help.txt
    COMMAND awk -f ${here}/manual.awk help.txt claret.1.in > claret.1
    DEPENDS claret ${here}/manual.awk ${PROJECT_BINARY_DIR}/claret.1.in
    BYPRODUCTS help.txt)
add_custom_target(manual ALL DEPENDS claret.1)
install(FILES ${PROJECT_BINARY_DIR}/claret.1 DESTINATION share/man/man1)
install(FILES ${here}/completion.bash DESTINATION share/bash-completion/completions RENAME claret)
install(FILES README.md DESTINATION share/doc/claret)
install(FILES LICENSE DESTINATION share/doc/claret RENAME copyright)
install(DIRECTORY docs examples DESTINATION share/doc/claret)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The claret authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY ${PROJECT_DESCRIPTION})
set(CPACK_PACKAGE_FILE_NAME claret-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "claret runs unmodified .NET 10 programs on its own compiler and collector,\nwith the class library of an installed .NET 10.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${here}/debian/shlibs ${here}/debian/triggers)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "dotnet-runtime-10.0, libzydis4.0")
include(CPack)
