/* Stands in for the library of a GPU runtime that Oriel does not drive. Only its name matters. */
int stand_in_version = 1;
