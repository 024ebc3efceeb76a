# What `cmake --install` installs, and how CPack makes a Debian package of it.
include(GNUInstallDirs)

add_custom_command(OUTPUT runledger.1.gz DEPENDS runledger write-manual VERBATIM
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/write-manual $<TARGET_FILE:runledger> > runledger.1
  COMMAND gzip -9nf runledger.1)
add_custom_target(manual ALL DEPENDS runledger.1.gz)

install(TARGETS runledger)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/runledger.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash RENAME runledger
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(PROGRAMS ray-logs DESTINATION ${CMAKE_INSTALL_DATADIR}/runledger)
install(FILES runledger.service DESTINATION lib/systemd/system)
install(FILES sysusers.conf RENAME runledger.conf DESTINATION lib/sysusers.d)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The runledger maintainers" CACHE STRING "The package's Maintainer field")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "runledger stores the training runs, jobs, actors, tasks and nodes of Ray
clusters, and answers questions about them after the clusters are gone.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON) # the libraries are read off the executable
# No symbol shows that the schema has STRICT tables.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "libsqlite3-0 (>= 3.37), systemd-standalone-sysusers | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/debian/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
  GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
