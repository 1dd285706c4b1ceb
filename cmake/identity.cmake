# Writes build_identity.c, which holds a hash of every file under SOURCES.
file(GLOB_RECURSE files RELATIVE ${SOURCES} ${SOURCES}/*)
set(hashes "")
foreach(name ${files})
    file(SHA1 ${SOURCES}/${name} hash)
    string(APPEND hashes "${name} ${hash}\n")
endforeach()
string(SHA1 identity "${hashes}")
file(WRITE build_identity.c "const char build_identity[] = \"${identity}\";\n")
