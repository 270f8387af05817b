#!/bin/sh
# offload.sh CMAKE -DSETTINGS=FILE COMPILER ARGUMENT...: the compiler launcher of gpuopt_offload.
# The project's compiler runs first, so its warnings, its errors and its depfile stay as they were.
cmake=$1 settings=$2
shift 2
"$@" || exit
previous='' source='' object='' depfile=''
for word; do
  case $previous in
  -c) source=$word ;;
  -o) object=$word ;;
  -MF) depfile=$word ;;
  esac
  previous=$word
done
# A precompiled header is no object.
case $object in *.o) ;; *) exit 0 ;; esac
"$cmake" "$settings" -DSTEP=replace_object "-DSOURCE=$source" "-DOBJECT=$object" \
  "-DDEPFILE=$depfile" -P "${0%/*}/OffloadSteps.cmake" && exit
rm -f "$object"
exit 1
