/* fragtune_runtime_of: a runtime as an attribute of its communicator. */
#include "runtime/mpi/errors.h"
#include "runtime/mpi/family.h"

typedef struct attachment {
    struct attachment *older;
    MPI_Comm comm;
    fragtune_runtime *runtime;
} attachment;

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static attachment *newest;

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static int key = MPI_KEYVAL_INVALID;
static int key_code; /* what MPI returned when it was made */

/* MPI calls this when the communicator is freed. */
static int detach(MPI_Comm comm, int own_key, void *value, void *state)
{
    (void)comm, (void)own_key, (void)state;
    attachment *entry = value;
    pthread_mutex_lock(&list_lock);
    attachment **link = &newest;
    while (*link != entry) {
        link = &(*link)->older;
    }
    *link = entry->older;
    pthread_mutex_unlock(&list_lock);
    entry->runtime->is_attached = false;
    /* It has printed its failure, and an error code would make MPI abort the job. */
    fragtune_finalize(entry->runtime);
    free(entry);
    return MPI_SUCCESS;
}

/* MPI_Finalize calls this first of all. Finalizing is collective, so ranks that share several
 * communicators must take them in one order: the reverse of that in which they started them. */
static int detach_all(MPI_Comm comm, int own_key, void *value, void *state)
{
    (void)comm, (void)own_key, (void)value, (void)state;
    while (newest && PMPI_Comm_delete_attr(newest->comm, key) == MPI_SUCCESS) {
    }
    return MPI_SUCCESS;
}

static void create_key(void)
{
    int final_key = MPI_KEYVAL_INVALID;
    key_code = PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, detach_all, &final_key, NULL);
    if (key_code == MPI_SUCCESS) {
        key_code = PMPI_Comm_set_attr(MPI_COMM_SELF, final_key, NULL);
    }
    if (key_code == MPI_SUCCESS) {
        key_code = PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, detach, &key, NULL);
    }
}

static int attach(MPI_Comm comm, fragtune_runtime *runtime)
{
    attachment *entry = malloc(sizeof *entry);
    if (!entry) {
        return ft_report(FRAGTUNE_ERROR_MEMORY, "fragtune_runtime_of ran out of memory");
    }
    if (ft_mpi_check(PMPI_Comm_set_attr(comm, key, entry), "MPI_Comm_set_attr", ft_last_error())) {
        free(entry);
        return FRAGTUNE_ERROR_MPI;
    }
    runtime->is_attached = true;
    pthread_mutex_lock(&list_lock);
    *entry = (attachment){newest, comm, runtime};
    newest = entry;
    pthread_mutex_unlock(&list_lock);
    return FRAGTUNE_OK;
}

int fragtune_runtime_of(MPI_Comm comm, fragtune_runtime **runtime)
{
    if (runtime) {
        *runtime = NULL;
    }
    if (ft_check_family() != FRAGTUNE_OK) {
        return FRAGTUNE_ERROR_MPI;
    }
    if (!runtime || !ft_mpi_is_running() || comm == MPI_COMM_NULL) {
        return fragtune_init(comm, NULL, runtime); /* which says what is wrong */
    }
    pthread_once(&key_once, create_key);
    attachment *entry = NULL;
    int found = 0;
    int code = key_code != MPI_SUCCESS ? key_code : PMPI_Comm_get_attr(comm, key, &entry, &found);
    if (ft_mpi_check(code, "an attribute of the communicator", ft_last_error()) != 0) {
        return FRAGTUNE_ERROR_MPI;
    }
    if (found) {
        *runtime = entry->runtime;
        return FRAGTUNE_OK;
    }
    int status = fragtune_init(comm, NULL, runtime);
    if (status == FRAGTUNE_OK && (status = attach(comm, *runtime)) != FRAGTUNE_OK) {
        fragtune_finalize(*runtime);
        *runtime = NULL;
    }
    return status;
}
