/* Open MPI and the MPIs of MPICH's family differ in their binary interfaces and their launchers.
 * A mix crashes, or runs each rank as a job of its own with no error. */
#ifndef FT_RUNTIME_MPI_FAMILY_H
#define FT_RUNTIME_MPI_FAMILY_H

/* Call before any MPI function gets a handle. Returns a status,
 * and prints why if it is not zero. */
int ft_check_family(void);

#endif
