! columns COUNT STRENGTH: an OpenMP loop in Fortran whose later columns cost more. See work.h.
module atmosphere
  use iso_c_binding
  implicit none
  integer, parameter :: steps = 50, width = 16
  real(c_double), parameter :: rounds_in_all = 1.6d8

  interface
    real(c_double) function now() bind(c)
      import
    end function
    real(c_double) function skewed_part(block, blocks) bind(c)
      import
      integer(c_int), value :: block, blocks
    end function
    subroutine start_clocks() bind(c)
    end subroutine
    subroutine count_as_work(began, result) bind(c)
      import
      real(c_double), value :: began
      integer(c_int64_t), value :: result
    end subroutine
    subroutine print_clocks(threads) bind(c)
      import
      integer(c_int), value :: threads
    end subroutine
  end interface

contains

  subroutine advect_column(part)
    real(c_double), intent(in) :: part
    real(c_double) :: began, wind
    integer :: round
    began = now()
    wind = began
    do round = 1, int(part*rounds_in_all)
      wind = wind*0.999d0 + 1
    end do
    call count_as_work(began, int(wind, c_int64_t))
  end subroutine

  subroutine condense_column(part)
    real(c_double), intent(in) :: part
    real(c_double) :: began, water
    integer :: round
    began = now()
    water = began
    do round = 1, int(part*rounds_in_all)
      water = water*0.998d0 + 2
    end do
    call count_as_work(began, int(water, c_int64_t))
  end subroutine
end module

program columns
  use atmosphere
  implicit none
  character(16) :: argument
  integer :: threads, step, column
  real(c_double) :: strength

  if (command_argument_count() /= 2) error stop "usage: columns COUNT STRENGTH"
  call get_command_argument(1, argument)
  read (argument, *) threads
  call get_command_argument(2, argument)
  read (argument, *) strength

  call start_clocks()
  do step = 1, steps
    !$omp parallel do schedule(static) num_threads(threads)
    do column = 0, width - 1
      call advect_column((1 - strength/100)/steps/width)
      call condense_column(strength/100/steps*skewed_part(column, width))
    end do
  end do
  call print_clocks(threads)
end program
