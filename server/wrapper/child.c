#include "server/wrapper/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/base/log.h"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNALLED = 128 };

static sigset_t awaited_signals(void)
{
    static const int numbers[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                  SIGUSR2, SIGALRM, SIGABRT, SIGURG,  SIGWINCH};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT(numbers); i++)
        sigaddset(&signals, numbers[i]);
    return signals;
}

/* Or else a pipe or a socket would take the number of a stream that was closed. */
static void fill_closed_streams(void)
{
    int descriptor;
    do
        descriptor = open("/dev/null", O_RDWR);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0)
        close(descriptor);
}

static _Noreturn void become(char *const *arguments, int out, int errors, const sigset_t *mask)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that cannot be passed on */
    dup2(out, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    signal(SIGPIPE, SIG_DFL); /* main() ignores these two */
    signal(SIGXFSZ, SIG_DFL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(arguments[0], arguments);
    const int failure = errno;
    log_error("cannot run %s: %s", arguments[0], strerror(failure));
    _exit(failure == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

/* It stays in our process group, so that it can read the terminal, and be suspended from it. */
bool child_start(struct child *child, char *const *arguments, struct error *err)
{
    fill_closed_streams();
    const sigset_t signals = awaited_signals();
    sigset_t mask;
    sigprocmask(SIG_BLOCK, &signals, &mask);
    signal(SIGCHLD, SIG_DFL); /* if we inherited it ignored, there would be no status to wait for */
    int out[2], errors[2];
    const bool has_pipes = pipe2(out, O_CLOEXEC) == 0 && pipe2(errors, O_CLOEXEC) == 0;
    child->pid = has_pipes ? fork() : -1;
    if (child->pid < 0)
        return error_set(err, ERROR_SYSTEM, "cannot start %s: %s", arguments[0], strerror(errno));
    if (child->pid == 0)
        become(arguments, out[1], errors[1], &mask);
    close(out[1]);
    close(errors[1]);
    return relay_start(&child->relays[STREAM_STDOUT], out[0], STDOUT_FILENO, err) &&
           relay_start(&child->relays[STREAM_STDERR], errors[0], STDERR_FILENO, err);
}

static bool asks_to_stop(int number)
{
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

/* A terminal signals the whole group, but tells only a session's leader that it has hung up. */
static bool has_reached_child(const struct child *child, const siginfo_t *received)
{
    if (received->si_code != SI_KERNEL)
        return received->si_pid == child->pid;
    return getpgid(child->pid) == getpgrp() &&
           !(received->si_signo == SIGHUP && getsid(0) == getpid());
}

/* As PID 1 of a container we inherit every orphan, and have to reap them too. */
static bool reap(const struct child *child, int *code)
{
    bool has_exited = false;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid == child->pid) {
            *code = WIFSIGNALED(status) ? EXIT_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
            has_exited = true;
        }
    }
    return has_exited;
}

struct command_exit child_wait(struct child *child)
{
    const sigset_t signals = awaited_signals();
    struct command_exit exit = {0};
    while (!reap(child, &exit.code)) {
        siginfo_t received;
        const int number = sigwaitinfo(&signals, &received);
        if (number < 0 || number == SIGCHLD)
            continue;
        exit.stop_signal = asks_to_stop(number) ? number : exit.stop_signal;
        if (!has_reached_child(child, &received))
            kill(child->pid, number);
    }
    struct relay *out = &child->relays[STREAM_STDOUT], *errors = &child->relays[STREAM_STDERR];
    out->command_has_exited = errors->command_has_exited = true;
    /* A slow reader gets everything, unless we have been asked to stop. */
    bool must_stop = exit.stop_signal;
    while (!must_stop && !(out->is_done && errors->is_done))
        must_stop = asks_to_stop(sigwaitinfo(&signals, NULL));
    relay_stop(out);
    relay_stop(errors);
    return exit;
}
