program fortran_output
    implicit none
    integer :: i
    open (10, file='table')
    do i = 1, 5
        write (10, '(i9)') i
        flush (10) ! line:flush
    end do
end program
