import {
  conversationSchema,
  isConversationId,
  isJobId,
  jobSchema,
  type Conversation,
  type Job,
} from '@crewline/contracts';
import {
  viewConversation,
  viewJob,
  type BuildState,
  type ConversationState,
  type JobState,
} from '@crewline/pipeline';
import type * as z from 'zod';

/** Jobs and conversations are stored alike and share most routes. This is all that tells them apart. */
export interface Resource<State extends JobState = JobState> {
  noun: string;
  path: string;
  isId: (text: string) => boolean;
  view(state: State): Job | Conversation;
  schema: z.ZodType;
}

export const jobResource: Resource<BuildState> = {
  noun: 'job',
  path: '/v1/jobs',
  isId: isJobId,
  view: viewJob,
  schema: jobSchema,
};

export const conversationResource: Resource<ConversationState> = {
  noun: 'conversation',
  path: '/v1/conversations',
  isId: isConversationId,
  view: viewConversation,
  schema: conversationSchema,
};

export const isMoving = ({ status }: Job | Conversation) => status === 'queued' || status === 'running';
