# The target drover-portable: drover's own objects and libraries, linked again against glibc 2.28.
# Nothing of src/ is compiled twice.

set(DROVER_SYSROOT
    ${CMAKE_BINARY_DIR}/sysroot/${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu/sysroot
    CACHE PATH "A tree with glibc 2.28 and its development files, in lib64 and usr/lib64")

find_library(LIBRARY_ssl libssl.a)
find_library(LIBRARY_crypto libcrypto.a)
if(DROVER_SANITIZE OR NOT LIBRARY_ssl OR NOT LIBRARY_crypto)
  return()
endif()

add_executable(drover-portable EXCLUDE_FROM_ALL $<TARGET_OBJECTS:drover>
               packaging/portable/newer_glibc.cc packaging/portable/built_in_openssl.cc)
# Debian 13's libcrypto compresses, with two of the archive libraries.
target_link_libraries(drover-portable PRIVATE drover_app ${LIBRARY_ssl} ${LIBRARY_crypto}
                      ${ARCHIVE_LIBRARIES} -lpthread -ldl)
# Not the compiler's own --sysroot, under which it would look for libstdc++ too.
target_link_options(drover-portable PRIVATE -static-libstdc++ -static-libgcc
                    -Wl,--sysroot=${DROVER_SYSROOT} -B${DROVER_SYSROOT}/usr/lib64
                    -L${DROVER_SYSROOT}/usr/lib64 -L${DROVER_SYSROOT}/lib64)
