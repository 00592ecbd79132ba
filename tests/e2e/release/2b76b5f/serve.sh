exec servescope simulate "$1" "$2" "$3" "$4"
