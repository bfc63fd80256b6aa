// A window of MPI's C++ bindings throws its errors under MPI::ERRORS_THROW_EXCEPTIONS, and is
// usable afterwards.
#include <cstdio>
#include <mpi.h>
#include <utility>

namespace
{

template <typename Call> int class_thrown_by(Call call)
{
    try {
        call();
    } catch (MPI::Exception &error) {
        return error.Get_error_class();
    }
#if defined(OPEN_MPI) && !OMPI_HAVE_CXX_EXCEPTION_SUPPORT
    // Such an Open MPI, as Debian's is, stores the code instead.
    return MPI::Get_error_class(std::exchange(MPI::mpi_errno, MPI_SUCCESS));
#else
    return MPI_SUCCESS;
#endif
}

// Throws through Oriel's frames, as the handler of an Open MPI with exceptions does.
void throw_code(MPI_Win *, int *code, ...) // NOLINT(cert-dcl50-cpp): MPI's signature
{
    throw MPI::Exception(*code); // NOLINT(cert-err60-cpp): MPI's own class
}

} // namespace

int main(int argc, char **argv)
{
    MPI::Init(argc, argv);
    const int rank = MPI::COMM_WORLD.Get_rank(), other = 1 - rank;
    int cell = -1;
    MPI::Win win = MPI::Win::Create(&cell, sizeof cell, 1, MPI::INFO_NULL, MPI::COMM_WORLD);
    win.Set_errhandler(MPI::ERRORS_THROW_EXCEPTIONS);
    MPI::Errhandler handler = win.Get_errhandler();
    bool is_right = handler == MPI::ERRORS_THROW_EXCEPTIONS;
    handler.Free();

    auto put = [&](int target, int disp) {
        return class_thrown_by([&] { win.Put(&rank, 1, MPI::INT, target, disp, 1, MPI::INT); });
    };
    is_right &= class_thrown_by([&] { win.Unlock(other); }) == MPI_ERR_RMA_SYNC;
    is_right &= class_thrown_by([&] { win.Call_errhandler(MPI_ERR_OTHER); }) == MPI_ERR_OTHER;
    win.Fence(0);
    is_right &= put(2, 0) == MPI_ERR_RANK;
    is_right &= put(other, 1) == MPI_ERR_RMA_RANGE;
    MPI_Errhandler throwing;
    MPI_Win_create_errhandler(throw_code, &throwing);
    MPI_Win_set_errhandler(win, throwing);
    MPI_Errhandler_free(&throwing);
    is_right &= put(2, 0) == MPI_ERR_RANK;
    is_right &= put(other, 0) == MPI_SUCCESS;
    win.Fence(0);
    win.Free();
    is_right &= cell == other;
    std::puts(is_right ? "ok" : "wrong");
    MPI::Finalize();
    return is_right ? 0 : 1;
}
