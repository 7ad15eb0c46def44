Name:           lanltrace
Version:        0.1.0
Release:        1%{?dist}
Summary:        Trace the I/O, stacks and MPI calls of parallel jobs
License:        BSD-3-Clause
# From `make dist`.
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64

BuildRequires:  gcc gcc-c++ make pkgconfig
BuildRequires:  pkgconfig(libseccomp) pkgconfig(libpcre2-8) pkgconfig(libuv) pkgconfig(libzstd)
BuildRequires:  pkgconfig(libdeflate) pkgconfig(jansson) pkgconfig(nettle) pkgconfig(libdw) >= 0.171
BuildRequires:  msgpack-devel
%ifarch x86_64
BuildRequires:  zydis-devel >= 4
%endif

%description
Put lanltrace before an mpirun, mpiexec or srun command to record the I/O of
every process on one corrected clock, with no recompiling and no privilege.
It also shows where a job hangs or crashed, which MPI calls it makes, and
which of its messages are waiting.

# The assembler embeds files, and link-time optimisation would run it without their paths.
%global _lto_cflags %{nil}

%prep
%setup -q

%build
%{?set_build_flags}
%make_build

%install
%make_install PREFIX=%{_prefix}

%files
%license LICENSE
%{_bindir}/lanltrace
%{_bindir}/lanltrace-tracer
%{_prefix}/libexec/lanltrace
%{_datadir}/lanltrace
%{_datadir}/modulefiles/mpitrace
%{_datadir}/bash-completion/completions/lanltrace*
%{_datadir}/man/man1/lanltrace*.1*
%doc %{_datadir}/doc/lanltrace
